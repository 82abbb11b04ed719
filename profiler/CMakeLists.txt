find_package(nlohmann_json REQUIRED)

# From events to a report, with no I/O. Each folder uses only those before it.
yasmin_add_part(yasmin_profile_logic
    SOURCES
        record/profile.cpp
        record/aggregator.cpp
        analysis/analysis.cpp
        analysis/memory_findings.cpp
        analysis/sharing.cpp
        analysis/waiting_findings.cpp
        analysis/formatting.cpp
        report/charts.cpp
        report/data.cpp
        report/page.cpp
        report/report.cpp
    USES yasmin_base)
target_link_libraries(yasmin_profile_logic PRIVATE nlohmann_json::nlohmann_json)

file(READ report/page.css page_style)
configure_file(report/page_style.hpp.in page_style.hpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css)
target_include_directories(yasmin_profile_logic PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(yasmin-profiler collect/collector.cpp collect/trace_reader.cpp collect/main.cpp collect/site_finder.cpp)
target_link_libraries(yasmin-profiler PRIVATE yasmin_profile_logic yasmin_runtime yasmin_symbolizer)
set_target_properties(yasmin-profiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/yasmin)
add_dependencies(libyasmin yasmin-profiler)
install(TARGETS yasmin-profiler DESTINATION lib/yasmin)
