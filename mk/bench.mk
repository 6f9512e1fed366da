# `make bench` measures mecsim beside its peers. BENCH=streams, for one, runs a single part, and
# BENCH=features FEATURES='dag* ring' some rows of that one.
BENCH_PACKAGES = libsimgrid-dev
PEERS ?= build/peers

# conda-forge's PyTorch is far smaller than PyPI's, which brings CUDA.
$(PEERS)/bin/python:
	if command -v micromamba; then \
	  micromamba create -y -q -p $(abspath $(PEERS)) -c conda-forge pytorch-cpu stable-baselines3 safetensors; \
	else python3 -m venv $(PEERS) && $(PEERS)/bin/pip install -q torch stable-baselines3 safetensors; fi

$(BUILD)/tests/bench/simgrid_stream: tests/bench/peers/simgrid_stream.cc
	@mkdir -p $(@D)
	$(CXX) -O3 -std=c++23 -include cstdint $< -o $@ -lsimgrid

$(BUILD)/tests/bench/run_scenario: $(BUILD)/tests/bench/run_scenario.o $(BUILD)/libmecsim.a
	@$(LINK) $^ $(LIBS) -o $@

.PHONY: bench
bench: all $(addprefix $(BUILD)/tests/bench/,simgrid_stream pendulum run_scenario) $(VENV)/ready $(PEERS)/bin/python
	PEER_PYTHON=$(abspath $(PEERS))/bin/python $(VENV)/bin/python tests/bench/run.py $(BUILD)/mecsim $(BENCH)
