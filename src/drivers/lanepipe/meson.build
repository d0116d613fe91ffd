lanepipe = declare_dependency(dependencies: util)
