find_library(YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED) # static for preference: yrun loads faster

yasmin_add_part(yasmin_hostfiles
    SOURCES
        host_list.cpp
        host_pattern.cpp
        hostfile.cpp
        line_hostfile.cpp
        listing.cpp
        text_file.cpp
        yaml.cpp
        yaml_hostfile.cpp
    USES yasmin_base)
target_link_libraries(yasmin_hostfiles PRIVATE ${YAML_LIBRARY})

install(DIRECTORY samples/ DESTINATION share/yasmin/hostfiles)
