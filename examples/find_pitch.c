// Finds the pitch of a tone with a real FFT, on every device of the machine.
//
//   cc find_pitch.c $(pkg-config --cflags --libs tilewave) -lm
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tilewave/tilewave.h>

enum { rate = 8000, bins = rate / 2 + 1 };

static void check(tilewave_status status) {
  if (status == TILEWAVE_OK) return;
  fprintf(stderr, "%s\n", tilewave_last_error());
  exit(EXIT_FAILURE);
}

/// One second of samples has bins that are one hertz apart.
static int pitch_of(const float samples[rate], tilewave_device device) {
  const tilewave_device host = {TILEWAVE_CPU, 0};
  tilewave_tensor x, spectrum, sizes;
  check(tilewave_contiguous(NULL, TILEWAVE_FLOAT32, device, 1, (int64_t[]){rate}, &x));
  check(tilewave_allocate(&x));
  check(tilewave_copy_bytes(x.data, device, samples, host, rate * sizeof(float), NULL));

  check(tilewave_fft_layout(TILEWAVE_RFFT, &x, NULL, &spectrum));
  check(tilewave_allocate(&spectrum));
  check(tilewave_fft(TILEWAVE_RFFT, &x, NULL, &spectrum, NULL));

  const tilewave_operand operand = {.tensor = &spectrum};
  check(tilewave_elementwise_layout(TILEWAVE_ABS, &operand, 1, &sizes));
  check(tilewave_allocate(&sizes));
  check(tilewave_elementwise(TILEWAVE_ABS, &operand, 1, &sizes, NULL));

  float found[bins];
  check(tilewave_copy_bytes(found, host, sizes.data, device, sizeof found, NULL));
  check(tilewave_free(&x));
  check(tilewave_free(&spectrum));
  check(tilewave_free(&sizes));

  int loudest = 0;
  for (int bin = 1; bin < bins; ++bin) {
    if (found[bin] > found[loudest]) loudest = bin;
  }
  return loudest;
}

int main(void) {
  float samples[rate];
  for (int i = 0; i < rate; ++i) samples[i] = (float)sin(2 * acos(-1) * 440 * i / rate);

  printf("cpu: %d Hz\n", pitch_of(samples, (tilewave_device){TILEWAVE_CPU, 0}));
  int32_t gpus = 0;
  check(tilewave_gpu_count(&gpus));
  for (int gpu = 0; gpu < gpus; ++gpu)
    printf("cuda:%d: %d Hz\n", gpu, pitch_of(samples, (tilewave_device){TILEWAVE_CUDA, gpu}));
  return 0;
}
