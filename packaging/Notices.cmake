# The licences of libraries whose code ends up in our programs: static, header-only, or inline in the headers of
# a library that is loaded on first use. Each is taken from the package that this build uses.

# add_notice(LIBRARY PACKAGE...): the packages are Debian's and Fedora's.
function(add_notice library)
    find_file(YASMIN_NOTICE_${library}
        NAMES copyright LICENSE LICENSE.MIT LICENSE.rst LICENSE.txt COPYING
        PATHS /usr/share/doc /usr/share/licenses PATH_SUFFIXES ${ARGN} NO_DEFAULT_PATH
        DOC "The licence of ${library}")
    if(YASMIN_NOTICE_${library})
        set(notice ${PROJECT_BINARY_DIR}/share/doc/yasmin/notices/${library}.txt)
        configure_file(${YASMIN_NOTICE_${library}} ${notice} COPYONLY)
        install(FILES ${notice} DESTINATION share/doc/yasmin/notices)
    else()
        yasmin_leave_out("the licence of ${library}, which YASMIN_NOTICE_${library} can name. No package can be made.")
        set(missing_notices ${missing_notices} ${library} PARENT_SCOPE)
    endif()
endfunction()

add_notice(cli11 libcli11-dev cli11-devel)
add_notice(fmt libfmt-dev fmt)
add_notice(hwloc libhwloc-dev hwloc-libs hwloc)
add_notice(libsodium libsodium-dev libsodium)
add_notice(libuv libuv1-dev libuv)
add_notice(nlohmann_json nlohmann-json3-dev json-devel)
add_notice(spdlog libspdlog-dev spdlog)
add_notice(yaml_cpp libyaml-cpp-dev yaml-cpp)
if(YASMIN_HAS_LIBFABRIC)
    add_notice(libfabric libfabric-dev libfabric)
endif()
if(YASMIN_HAS_PMIX)
    add_notice(pmix libpmix-dev pmix)
endif()

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/yasmin RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/yasmin-slurm RENAME copyright
    COMPONENT slurm EXCLUDE_FROM_ALL)
