# Read by cpack before it makes anything.
if(CPACK_YASMIN_MISSING_NOTICES)
    message(FATAL_ERROR "A package must carry the licences of: ${CPACK_YASMIN_MISSING_NOTICES}. "
        "Configure with -DYASMIN_NOTICE_<library>=FILE for each.")
endif()
