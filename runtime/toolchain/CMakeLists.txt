# What programs are built with: headers, compiler wrappers, a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/runtime/include ../include/*)
foreach(header ${headers})
    configure_file(../include/${header} ${PROJECT_BINARY_DIR}/include/${header} COPYONLY)
endforeach()
install(DIRECTORY ../include/ DESTINATION include)

function(add_compiler_wrapper WRAPPER COMPILER OVERRIDE)
    configure_file(compiler-wrapper.in ${PROJECT_BINARY_DIR}/bin/${WRAPPER} @ONLY)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${WRAPPER} DESTINATION bin)
endfunction()
add_compiler_wrapper(ycc cc YASMIN_CC)
add_compiler_wrapper(yc++ c++ YASMIN_CXX)

install(TARGETS libyasmin EXPORT Yasmin LIBRARY DESTINATION lib)
install(EXPORT Yasmin NAMESPACE Yasmin:: FILE YasminConfig.cmake DESTINATION lib/cmake/Yasmin)
write_basic_package_version_file(YasminConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/YasminConfigVersion.cmake DESTINATION lib/cmake/Yasmin)

configure_file(yasmin.pc.in yasmin.pc @ONLY)
foreach(folder lib share) # where libraries go in lib64, only the second is searched
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/yasmin.pc DESTINATION ${folder}/pkgconfig)
endforeach()
