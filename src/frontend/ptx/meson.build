ptx_sources = files('instructions.cpp', 'registers.cpp', 'tokens.cpp')
