// The whole tile layer, for device code under nvcc or NVRTC, as C++20 for sm_80 and later.
#pragma once

#include "tilewave/tile/copy.hpp"
#include "tilewave/tile/maps.hpp"
#include "tilewave/tile/matrix.hpp"
#include "tilewave/tile/pipeline.hpp"
#include "tilewave/tile/ptx/approximate.hpp"
#include "tilewave/tile/registers.hpp"
#include "tilewave/tile/shared.hpp"
#include "tilewave/tile/warp.hpp"
#include "tilewave/tile/warpgroup.hpp"
