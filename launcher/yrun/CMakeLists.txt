add_executable(yrun main.cpp)
target_link_libraries(yrun PRIVATE yasmin_agent yasmin_console_log yasmin_examine yasmin_job yasmin_warm_daemons)
install(TARGETS yrun)
