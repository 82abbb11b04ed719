set(sources bfs.c bystander.c cg.c cg_solver.c columns.c hash_atomic.c hash_buckets.c hash_striped.c main.c
    particles.c pipeline.c queue.c rings.c short_steps.c stealing.c tree.c union_find.c)
yasmin_add_program(whole SOURCES ${sources} USES team_ranks m Threads::Threads)
yasmin_add_program(whole-pthreads SOURCES ${sources} USES team_threads m)
yasmin_add_mpi_program(cg_mpi SOURCES cg_mpi.c cg_solver.c USES measure m)
