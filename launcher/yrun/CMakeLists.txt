add_executable(yrun main.cpp)
target_link_libraries(yrun PRIVATE yasmin_agent yasmin_console_log yasmin_host_check yasmin_job yasmin_persistent_daemons)

# Every host of every job loads yrun, and shared libraries would triple the time that takes.
target_link_options(yrun PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)

install(TARGETS yrun)
