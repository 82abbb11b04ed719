target_sources(yasmin_runtime PRIVATE
    claim.cpp
    job.cpp
    mpi_exchange.cpp
    pmi_exchange.cpp
    program_exchange.cpp)
