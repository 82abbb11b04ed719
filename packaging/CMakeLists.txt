# What is installed beside the programs, and the Debian and RPM packages of it all.

add_subdirectory(completion)
add_subdirectory(manual)

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile DESTINATION share/yasmin/modulefiles/yasmin RENAME ${PROJECT_VERSION})

include(Notices.cmake)
include(Packages.cmake)
