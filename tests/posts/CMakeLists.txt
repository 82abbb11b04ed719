yasmin_add_unit_test(posts SOURCES posts_test.cpp USES yasmin_runtime)

# Two builds of one library, of which the second has no build id.
foreach(number 1 2)
    add_library(posted_library${number} MODULE posted_library.c)
    target_compile_definitions(posted_library${number} PRIVATE NUMBER=${number})
    set_target_properties(posted_library${number} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endforeach()
target_link_options(posted_library2 PRIVATE LINKER:--build-id=none)

yasmin_add_program(posting SOURCES posting.c USES Yasmin::yasmin Threads::Threads ${CMAKE_DL_LIBS})
set_property(TARGET posting APPEND PROPERTY BUILD_RPATH $ORIGIN)
add_dependencies(posting posted_library1 posted_library2)
yasmin_add_program(exchanging SOURCES exchanging.c USES Yasmin::yasmin Threads::Threads)
foreach(subject mapping misposting)
    yasmin_add_program(${subject} SOURCES ${subject}.cpp USES Yasmin::yasmin Threads::Threads)
endforeach()
set_target_properties(mapping PROPERTIES CXX_STANDARD 17)

yasmin_add_scenarios(one_host.bats across_hosts.bats)
