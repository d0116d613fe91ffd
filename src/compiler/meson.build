compiler = declare_dependency(dependencies: util)
