add_library(kernel_code OBJECT fft.c lu.c nbody.c radix.c stencil.c)
yasmin_add_program(kernels SOURCES main.c USES kernel_code team_ranks m)
yasmin_add_program(kernels-pthreads SOURCES main.c USES kernel_code team_threads m)
