gallium = declare_dependency(dependencies: util)
