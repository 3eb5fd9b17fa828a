# Each of these installs what it needs on Debian or Ubuntu, and none needs a GPU or a CUDA toolkit.
#
#   make demo [AUDIO=file]   draw a spectrogram
#   make test                run every test and linter
#   make bench [ARGS=...]    time tilewave beside its peers
#   make build               build the library and the Python package, into build/make/python
#   make lint, make format   check or fix the style
#   make test-sanitizers     run the C++ tests under ASan and UBSan; make/sanitizers.mk has more
#   make test-packages       install a wheel, an sdist and a git URL, each into a clean environment
#   make test-arm            run the C++ tests for aarch64 under qemu (Debian only)
#   make chart               redraw the README's figures from docs/performance.md

BUILD := build/make
BIN := .venv/bin
CORES := $(shell nproc)
CXX_FILES = $(shell find $(wildcard examples include python src tests) -name '*.[ch]pp' -o -name '*.[ch]')

# These reach commands through the environment, so that neither make nor the shell reads them as code.
override AUDIO := $(value AUDIO)
override ARGS := $(value ARGS)
export AUDIO ARGS

PYTHON := PYTHONPATH="$$PWD/$(BUILD)/python" $(BIN)/python
TEST_KERNELS := TILEWAVE_CACHE_DIR="$$PWD/$(BUILD)/kernels"
# Importing PyTorch loads the real NVRTC by its path, so the emulator's has to be there first.
EMULATED := LD_LIBRARY_PATH="$$PWD/$(BUILD)/emulator$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" \
	LD_PRELOAD=libnvrtc.so.13
DEVELOPMENT_PACKAGES := ccache libfftw3-dev libgtest-dev pkg-config
ARM := build/arm

# $(call install,Debian packages,Python extras)
define install
scripts/prepare_machine.sh libhwy-dev $(1)
$(BIN)/python scripts/install_requirements.py $(2)
endef

# $(call configure,tests ON or OFF). All targets share one build of the library.
configure = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$$PWD/$(BIN)/python" \
	-DTILEWAVE_BUILD_PYTHON=ON -DTILEWAVE_BUILD_TESTS=$(1)
compile = cmake --build $(BUILD) --parallel $(CORES)

.PHONY: build demo bench chart test test-packages test-arm lint format check-cpp check-python check-python-emulated check-style

# The packages are built from the same sources as the tests, which need not be compiled four more times.
test test-packages test-arm: export CMAKE_CXX_COMPILER_LAUNCHER := ccache
test test-packages test-arm: export CCACHE_BASEDIR := $(CURDIR)

build:
	$(call install)
	$(call configure,OFF)
	$(compile)

demo:
	$(call install,,cli)
	$(call configure,OFF)
	$(compile)
	[ -n "$$AUDIO" ] || $(PYTHON) scripts/make_demo_sound.py $(BUILD)/demo.flac
	$(PYTHON) -m tilewave spectrogram --compare -- "$${AUDIO:-$(BUILD)/demo.flac}" spectrogram.png

bench:
	$(call install,libfftw3-dev,bench)
	$(call configure,OFF)
	$(compile)
	set -f; $(PYTHON) -m tilewave bench $$ARGS

test:
	$(call install,$(DEVELOPMENT_PACKAGES) espeak-ng,cuda lint test)
	$(call configure,ON)
	$(compile)
	$(MAKE) --no-print-directory check-cpp
	$(MAKE) --no-print-directory --jobs=2 --output-sync check-python check-python-emulated
	$(MAKE) --no-print-directory check-style

test-packages:
	$(call install,ccache,packages)
	$(BIN)/python -m pytest -q tests/packages

# qemu itself aborts when the child of a process with threads starts one.
test-arm: export GTEST_FILTER := -*Fork*
test-arm:
	scripts/prepare_machine.sh ccache g++-aarch64-linux-gnu qemu-user
	[ -d $(ARM)/libraries/usr ] || scripts/fetch_arm_libraries.sh $(ARM)/libraries
	cmake -S . -B $(ARM) -G Ninja --log-level=WARNING --toolchain cmake/aarch64.cmake \
		-DCMAKE_FIND_ROOT_PATH="$$PWD/$(ARM)/libraries"
	cmake --build $(ARM) --parallel $(CORES)
	ctest --test-dir $(ARM) --parallel $(CORES) --output-on-failure --no-tests=error

chart:
	$(call install,,cli)
	$(call configure,OFF)
	$(compile)
	$(PYTHON) scripts/draw_headlines.py

lint:
	$(call install,$(DEVELOPMENT_PACKAGES),lint)
	$(call configure,ON)
	$(MAKE) --no-print-directory check-style

format:
	$(call install,,lint)
	@$(BIN)/clang-format -i $(CXX_FILES)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

# The steps of `make test`, which can be repeated alone after it.

# pip lays out NVRTC 13 and 12 as two small toolkits.
check-cpp:
	nvidia="$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/nvidia"; \
	CUDA_HOME="$$nvidia/cu13" CUDA_PATH="$$nvidia/cuda_nvrtc" \
	ctest --test-dir $(BUILD) --parallel $(CORES) --output-on-failure --no-tests=error

check-python:
	$(TEST_KERNELS) $(PYTHON) -m pytest -q

# If the emulator were not found, every test would be skipped and the step would pass.
check-python-emulated:
	$(EMULATED) $(PYTHON) -c 'import tilewave; assert len(tilewave.devices()) > 1'
	$(EMULATED) $(TEST_KERNELS) $(PYTHON) -m pytest -q -m gpu -p no:cacheprovider

check-style:
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python scripts/run_clang_tidy.py $(BUILD)

include make/sanitizers.mk
