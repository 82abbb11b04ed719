add_library(kernel_code OBJECT fft.c lu.c main.c nbody.c radix.c stencil.c)
yasmin_add_program(kernels SOURCES team_ranks.c USES kernel_code measure m Yasmin::yasmin)
yasmin_add_program(kernels-pthreads SOURCES team_threads.c USES kernel_code measure m Threads::Threads)
