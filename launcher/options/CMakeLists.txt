yasmin_add_part(yasmin_options
    SOURCES
        command_line.cpp
        defaults.cpp
        foreign_options.cpp
        mca.cpp
        own_options.cpp
        placement_options.cpp
        values.cpp
    USES yasmin_hostfiles yasmin_placement)

# The folder that a user may put on PATH, so that scripts written for other launchers run unchanged.
set(folder libexec/yasmin/compat)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
foreach(name mpirun mpiexec oshrun)
    file(CREATE_LINK ../../../bin/yrun ${PROJECT_BINARY_DIR}/${folder}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../../bin/ycc ${PROJECT_BINARY_DIR}/${folder}/oshcc SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${folder})
