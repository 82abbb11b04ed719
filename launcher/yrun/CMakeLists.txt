add_executable(yrun main.cpp embedded_fmt.cpp)
set_source_files_properties(embedded_fmt.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
target_link_libraries(yrun PRIVATE yasmin_agent yasmin_console_log yasmin_host_check yasmin_job yasmin_persistent_daemons)

# Every host of every job loads yrun, and shared libraries would triple the time that takes.
target_link_options(yrun PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)

install(TARGETS yrun)
