#include "cuda/runtime/compiler.hpp"
#include "support/errors.hpp"
#include "tile/tile_kernel.hpp"

namespace tilewave::test {
namespace {

float product_at(int row, int column, int depth) {
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += a_at(row, k) * b_at(k, column);
  return sum;
}

/// The transposes of a and b, and the types.
std::string preamble(const char* type, int rows, int columns, int depth) {
  return text("using T = ", type, "; constexpr int m = ", rows, ", n = ", columns, ", k = ", depth, R"(;
    const auto a_turned = matrix(arguments.a, 1, 128), b_turned = matrix(arguments.b, 1, 128);
  )");
}

using GpuWarpProduct = GpuTest;

TEST_F(GpuWarpProduct, TakesRegistersInEveryOrientation) {
  for (const char* type : {"Half", "BFloat16", "Tf32"}) {
    EXPECT_TRUE(writes({preamble(type, 48, 80, 48) + R"(
      Tile<T, m, k> x, x_turned;
      Tile<T, k, n> y;
      Tile<T, n, k> y_turned;
      load(x, a), load(x_turned, a_turned), load(y, b), load(y_turned, b_turned);
      Tile<float, m, n> sums;
      clear(sums);
      multiply_add(sums, x, y);
      multiply_add(sums, x, transposed(y_turned));
      multiply_add(sums, transposed(x_turned), y);
      multiply_add(sums, transposed(x_turned), transposed(y_turned));
      store(out, sums);)"},
                       within(48, 80, [](int row, int column) { return 4 * product_at(row, column, 48); })));
  }
}

/// Fills shared tiles with both factors in both orientations.
const std::string share_factors = R"(
  const auto x = arena.take<SharedTile<T, m, k>>();
  const auto x_turned = arena.take<SharedTile<T, k, m>>();
  const auto y = arena.take<SharedTile<T, k, n>>();
  const auto y_turned = arena.take<SharedTile<T, n, k>>();
  copy_async<threads>(x, a), copy_async<threads>(x_turned, a_turned);
  copy_async<threads>(y, b), copy_async<threads>(y_turned, b_turned);
  commit_copies(), wait_for_copies();
  Warpgroup::publish_shared_writes();
  __syncthreads();)";

TEST_F(GpuWarpProduct, TakesSharedTilesInEveryOrientation) {
  for (const char* type : {"BFloat16", "Tf32"}) {
    EXPECT_TRUE(writes({preamble(type, 16, 48, 32) + "constexpr int threads = 32;" + share_factors + R"(
      Tile<float, m, n> sums;
      clear(sums);
      multiply_add(sums, x, y);
      multiply_add(sums, transposed(x_turned), transposed(y_turned));
      store(out, sums);)"},
                       within(16, 48, [](int row, int column) { return 2 * product_at(row, column, 32); })));
  }
}

TEST_F(GpuWarpProduct, SumsInDoubles) {
  for (const auto& [type, portable] : {std::pair("double", false), {"double", true}, {"float", false}}) {
    EXPECT_TRUE(writes({preamble(type, 32, 48, 32) + "constexpr int threads = 32;" + share_factors + R"(
      Tile<T, m, k> own;
      load(own, a);
      Tile<double, m, n> sums;
      clear(sums);
      multiply_add(sums, x, y);
      multiply_add(sums, transposed(x_turned), transposed(y_turned));
      multiply_add(sums, own, y);
      store(out, sums);)",
                        32, portable},
                       within(32, 48, [](int row, int column) { return 3 * product_at(row, column, 32); })));
  }
}

struct GroupCase {
  const char* type;
  int columns;
  int depth;
  bool portable = false;
};

class GpuWarpgroupProduct : public GpuTest, public testing::WithParamInterface<GroupCase> {};

TEST_P(GpuWarpgroupProduct, TakesEveryKindOfOperand) {
  const GroupCase shape = GetParam();
  EXPECT_TRUE(writes({preamble(shape.type, 64, shape.columns, shape.depth) + "constexpr int threads = 128;" +
                          share_factors + R"(
    Tile<T, 16, k> own;
    load(own, a.at(16 * warp_index(), 0));
    Tile<float, 16, n> sums;
    load(sums, b);
    Warpgroup::begin(sums, own);
    Warpgroup::multiply_add(sums, x, y, false);
    Warpgroup::multiply_add(sums, x, transposed(y_turned));
    Warpgroup::multiply_add(sums, transposed(x_turned), y);
    Warpgroup::multiply_add(sums, transposed(x_turned), transposed(y_turned));
    Warpgroup::multiply_add(sums, own, y);
    Warpgroup::multiply_add(sums, own, transposed(y_turned));
    Warpgroup::commit();
    Warpgroup::wait(sums);
    store(out.at(16 * warp_index(), 0), sums);)",
                      128, shape.portable},
                     within(64, shape.columns,
                            [=](int row, int column) { return 6 * product_at(row, column, shape.depth); })));
}

// These have panels of all three widths along both axes, and more than one panel.
INSTANTIATE_TEST_SUITE_P(Each, GpuWarpgroupProduct,
                         testing::Values(GroupCase{"BFloat16", 128, 128}, GroupCase{"Half", 96, 48},
                                         GroupCase{"BFloat16", 80, 96}, GroupCase{"Half", 16, 16},
                                         GroupCase{"Tf32", 48, 32}, GroupCase{"Half", 80, 48, true}),
                         [](const auto& info) {
                           return text(info.param.type, '_', info.param.columns, 'x', info.param.depth,
                                       info.param.portable ? "_portable" : "");
                         });

TEST(TileMismatch, IsACompileErrorThatSaysWhatDiffers) {
  if (is_emulated() || !cuda::has_compiler()) GTEST_SKIP() << "this needs the real NVRTC";
  const std::pair<const char*, const char*> mistakes[] = {
      {"multiply_add(sums, x, Tile<Half, 16, 16>{});", "a's columns differ from b's rows"},
      {"multiply_add(sums, x, Tile<BFloat16, 32, 16>{});", "different element types"},
      {"load(sums, x);", "the two shapes differ"},
      {"Tile<float, 24, 16> odd;", "multiples of 16"}};
  for (const auto& [mistake, message] : mistakes) {
    const TileKernel kernel{text("Tile<float, 16, 16> sums{}; Tile<Half, 16, 32> x{};", mistake)};
    EXPECT_TRUE(throws(ErrorKind::device, message, [&] { cuda::compile(kernel.source(), 80); }));
  }
}

}  // namespace
}  // namespace tilewave::test
