# The C++ tests under the sanitizers of GCC or Clang, and under NVIDIA's.

.PHONY: test-sanitizers test-threads test-gpu-sanitizers

test-sanitizers test-threads: export CMAKE_CXX_COMPILER_LAUNCHER := ccache
test-sanitizers test-threads: export CCACHE_BASEDIR := $(CURDIR)

# $(call configure_sanitized,folder,flags). Hiding __OPTIMIZE__ turns off forced inlining and unrolling, with which
# the checks would take many times as long to compile.
configure_sanitized = cmake -S . -B $(1) -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Sanitized \
	-DTILEWAVE_INSTALL=OFF -DCMAKE_CXX_FLAGS="-O1 -g1 -U__OPTIMIZE__ $(2)"
run_sanitized = ctest --test-dir $(1) --parallel $(CORES) --output-on-failure --no-tests=error

# The checks that are left out would double the build's time, and AddressSanitizer catches what they warn of.
ADDRESS_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS \
	-fno-sanitize=null,object-size,pointer-overflow,vptr -fno-sanitize-address-use-after-scope
# These spend their time in NVRTC, or in references for paths that shorter tests take too.
NOT_WORTH_SANITIZING := *AreClean*:*HasNoSpills*:KernelCompilation*:TileMismatch*
NOT_WORTH_SANITIZING := $(NOT_WORTH_SANITIZING):*EveryLengthTo4096:*AtTheLongestLengths*
ONLY_ON_THE_WIDEST := *FftHuge*:*FftLengths.Long*:OutOfHostMemory*:*Limits*

# GCC 12's run-time library takes a loaded library's thread-local block for an older glibc's if it lies 16 bytes into a
# page. It then reads the block's bounds from unrelated memory and crashes. Leaks are found all the same without this hook.
SANITIZER_OPTIONS := allocator_may_return_null=1 intercept_tls_get_addr=0

# The suites that the narrower runs leave out either use no SIMD or try every instruction set by themselves.
test-sanitizers: export ASAN_OPTIONS := $(SANITIZER_OPTIONS)
test-sanitizers: export UBSAN_OPTIONS := print_stacktrace=1
test-sanitizers: export GTEST_FILTER := -$(NOT_WORTH_SANITIZING)
test-sanitizers:
	$(call install,$(DEVELOPMENT_PACKAGES))
	$(call configure_sanitized,build/address,$(ADDRESS_FLAGS))
	cmake --build build/address --parallel $(CORES)
	$(call run_sanitized,build/address) -R '^[a-z]+\.[0-9]$$|^(cuda|faults)\.emulated'
	for dropped in 1 2 3; do \
		TILEWAVE_TEST_NARROWER=$$dropped GTEST_FILTER="$$GTEST_FILTER:$(ONLY_ON_THE_WIDEST)" \
		$(call run_sanitized,build/address) -R '^[a-z]+\.[0-9]$$' \
			-E '^(c|core|cpu|cuda|elementwise|math|matmul|plan|tile)\.' || exit; \
	done

# ThreadSanitizer allows no thread in a forked child.
test-threads: export TSAN_OPTIONS := $(SANITIZER_OPTIONS) halt_on_error=1
test-threads:
	$(call install,$(DEVELOPMENT_PACKAGES))
	$(call configure_sanitized,build/threads,-fsanitize=thread) -DTILEWAVE_SIMD_TARGETS='HWY_AVX2|HWY_NEON'
	cmake --build build/threads --parallel $(CORES) --target core_tests faults_tests
	build/threads/tests/core_tests --gtest_brief=1 --gtest_filter='-*Fork*'
	LD_LIBRARY_PATH=build/threads/emulator TILEWAVE_CACHE_DIR=build/threads/kernels \
		build/threads/tests/faults_tests --gtest_brief=1 --gtest_filter='*Threads*:GpuEviction*'

# This one needs a GPU, and compute-sanitizer from a CUDA toolkit.
test-gpu-sanitizers:
	$(call install,$(DEVELOPMENT_PACKAGES))
	$(call configure,ON)
	$(compile)
	$(TEST_KERNELS) scripts/run_gpu_sanitizers.sh $(BUILD)/tests
