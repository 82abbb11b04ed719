# What a site can do without, and the report of what this build leaves out.

# yasmin_leave_out(SENTENCE...): adds a line to the report.
function(yasmin_leave_out)
    string(JOIN "" sentence ${ARGN})
    set_property(GLOBAL APPEND_STRING PROPERTY YASMIN_LEFT_OUT "  * ${sentence}\n")
endfunction()

# yasmin_optional_part(NAME FOUND variable PART text NEEDS text LOSS text)
# Declares the option YASMIN_WITH_NAME (AUTO, ON or OFF), and sets YASMIN_HAS_NAME for all folders.
function(yasmin_optional_part name)
    cmake_parse_arguments(ARG "" "FOUND;PART;NEEDS;LOSS" "" ${ARGN})
    set(option YASMIN_WITH_${name})
    set(${option} AUTO CACHE STRING "Build ${ARG_PART}: AUTO, ON or OFF")
    string(TOUPPER "${${option}}" wish)
    set(has FALSE)
    if(NOT wish)
        yasmin_leave_out("${ARG_PART}, as ${option} is off. ${ARG_LOSS}.")
    elseif(${ARG_FOUND})
        set(has TRUE)
    elseif(wish STREQUAL AUTO)
        yasmin_leave_out("${ARG_PART}, for lack of ${ARG_NEEDS}. ${ARG_LOSS}.")
    else()
        message(FATAL_ERROR "${option} is on, but ${ARG_PART} needs ${ARG_NEEDS}")
    endif()
    set(YASMIN_HAS_${name} ${has} CACHE INTERNAL "")
endfunction()

function(yasmin_report_left_out)
    get_property(lines GLOBAL PROPERTY YASMIN_LEFT_OUT)
    if(lines)
        message(WARNING "This build leaves out:\n${lines}")
    endif()
endfunction()

find_path(SLURM_INCLUDE_DIR slurm/spank.h)
yasmin_optional_part(SLURM FOUND SLURM_INCLUDE_DIR PART "the Slurm plugin" NEEDS "slurm/spank.h"
    LOSS "srun has no --yasmin, but yrun and srun --mpi=pmi2 work without it")

pkg_check_modules(pmix QUIET IMPORTED_TARGET pmix>=4.2)
yasmin_optional_part(PMIX FOUND pmix_FOUND PART "the PMIx server" NEEDS "PMIx 4.2 or later"
    LOSS "yrun cannot start Open MPI programs, and Yasmin programs need a launcher with PMI-2")

pkg_check_modules(Fabric QUIET libfabric>=1.15)
yasmin_optional_part(LIBFABRIC FOUND Fabric_FOUND PART "the libfabric transport" NEEDS "libfabric 1.15 or later"
    LOSS "Hosts talk over TCP only")

find_program(LOWDOWN lowdown)
yasmin_optional_part(MANUAL FOUND LOWDOWN PART "the manual pages" NEEDS "the program lowdown"
    LOSS "The manual is installed only as Markdown")
