matrix_product = executable('matrix-product', 'matrix_product.c', dependencies: opencl_loader)
mandelbrot = executable('mandelbrot', 'mandelbrot.c', dependencies: opencl_loader)
alias_target('trefoil-examples', matrix_product, mandelbrot)
