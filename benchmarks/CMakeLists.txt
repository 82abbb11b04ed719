yasmin_add_program(ssh_floor SOURCES ssh_floor.c USES ssh Threads::Threads)
