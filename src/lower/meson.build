lower = declare_dependency(dependencies: util)
