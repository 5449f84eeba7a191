# A thin front for the CMake presets. `make test PRESET=sanitize` tests under ASan and UBSan, and PRESET=threads
# under TSan.
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))
VENV := .venv
SOURCES = $(shell find shale test examples python bench -name '*.cpp' -o -name '*.c' -o -name '*.h' 2>/dev/null)

.PHONY: build test-programs test peers test-models bench bench-docs demo lint format fuzz docs package setup clean

build: setup
	cmake --preset $(PRESET) --log-level=WARNING
	cmake --build --preset $(PRESET)

# An extension module that is built with sanitizers cannot be loaded into a plain Python.
WITH_PYTHON := $(if $(filter release,$(PRESET)),ON,OFF)

test-programs: setup $(VENV)/installed
	cmake --preset $(PRESET) --log-level=WARNING -DSHALE_PYTHON=$(WITH_PYTHON) -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	cmake --build --preset $(PRESET) --target all test-programs

test: test-programs
	ctest --preset $(PRESET)

# `test-models` and `bench` need micromamba. They download PyTorch, the other peers and five models.
PEERS := build-peers
# With a far longer timeout, the client of Hugging Face overflows.
PEER_PYTHON := HF_HUB_ETAG_TIMEOUT=300 PYTHONPATH=$(CURDIR)/build/python:$(CURDIR)/bench $(PEERS)/env/bin/python -B

peers: setup $(VENV)/installed $(PEERS)/installed
	cmake --preset release --log-level=WARNING -DSHALE_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	cmake --build --preset release --target shale shale-opt shale-python shale-time-api

test-models: peers
	$(PEER_PYTHON) -m pytest -q -p no:cacheprovider test/models

bench: peers
	scripts/install-dependencies mlir-22-tools
	$(PEER_PYTHON) bench/time_all.py
	$(VENV)/bin/python -B bench/time_opt.py
	$(PEER_PYTHON) bench/time_interfaces.py

# Writes the last `make bench` into docs/performance.md and its chart.
bench-docs: $(PEERS)/installed
	$(PEER_PYTHON) bench/report.py --docs

demo: build
	$(BUILD)/bin/shale run examples/convnet.mlir --input random --benchmark

# An older GCC may be installed too, whose headers clang-tidy would find first.
GCC_HEADERS = --gcc-install-dir=$(realpath $(dir $(shell g++ -print-libgcc-file-name)))
lint: setup $(VENV)/installed
	clang-format-22 --dry-run --Werror $(SOURCES)
	cmake --preset lint --log-level=WARNING -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	cmake --build --preset lint
	run-clang-tidy-22 -quiet -hide-progress -p build-lint -extra-arg=$(GCC_HEADERS) \
	  '^$(CURDIR)/(shale|test|python|bench)/'
	clang-tidy-22 --quiet $(filter examples/%.cpp,$(SOURCES)) -- -std=c++23 $(GCC_HEADERS) -I. \
	  -isystem $$(llvm-config-22 --includedir)
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

format: setup
	clang-format-22 -i $(SOURCES)

FUZZ_PROGRAMS ?= 100000
FUZZ_SECONDS ?= 1200
fuzz: setup
	scripts/install-dependencies mlir-22-tools libmlir-22-dev
	cmake --preset release --log-level=WARNING
	cmake --build --preset release --target shale shale-opt shale-properties
	cmake --preset fuzz --log-level=WARNING
	cmake --build --preset fuzz --target shale-properties shale-fuzz-Text shale-fuzz-Bytecode
	test/fuzz/run build build-fuzz $(FUZZ_PROGRAMS) $(FUZZ_SECONDS)

docs: build
	$(BUILD)/bin/shale-opt --print-reference >docs/reference.md

package: build
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/packages

setup:
	@scripts/install-dependencies

clean:
	rm -rf build build-* $(VENV)

$(VENV)/installed: scripts/requirements.txt | setup
	/usr/bin/python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

# PyPI's PyTorch brings gigabytes of CUDA, and torchax fails on 2.13. The Python version is that of the extension module.
$(PEERS)/installed: bench/requirements.txt | $(VENV)/installed
	micromamba create --quiet --yes --prefix $(CURDIR)/$(PEERS)/env --channel conda-forge \
	  pip pytorch-cpu=2.12 'torchvision=*=cpu*' python=$$($(VENV)/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')
	$(PEERS)/env/bin/pip install --quiet --requirement $<
	touch $@
