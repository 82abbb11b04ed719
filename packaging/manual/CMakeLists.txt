# The manual as it stands, with the examples that it links to, and each page of it as a manual page.

set(top ${PROJECT_SOURCE_DIR})
install(FILES ${top}/README.md ${top}/CHANGELOG.md ${top}/LICENSE DESTINATION share/doc/yasmin)
install(DIRECTORY ${top}/docs ${top}/examples DESTINATION share/doc/yasmin PATTERN CMakeLists.txt EXCLUDE)

if(NOT YASMIN_HAS_MANUAL)
    return()
endif()

include(PageName.cmake)
file(GLOB pages CONFIGURE_DEPENDS ${top}/docs/*.md)
foreach(page ${pages})
    cmake_path(GET page STEM topic)
    name_page(${topic})
    set(output ${PROJECT_BINARY_DIR}/share/man/man${section}/${name}.${section}.gz)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DOUTPUT=${output} -DLOWDOWN=${LOWDOWN} -DVERSION=${PROJECT_VERSION}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/MakePage.cmake
        DEPENDS ${page} MakePage.cmake PageName.cmake
        VERBATIM)
    list(APPEND outputs ${output})
    install(FILES ${output} DESTINATION share/man/man${section})
endforeach()
add_custom_target(manual ALL DEPENDS ${outputs})

file(CREATE_LINK ycc.1.gz ${CMAKE_CURRENT_BINARY_DIR}/yc++.1.gz SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/yc++.1.gz DESTINATION share/man/man1)
