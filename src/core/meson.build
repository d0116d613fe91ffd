core = declare_dependency(dependencies: util)
