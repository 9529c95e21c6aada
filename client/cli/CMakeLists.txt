enable_language(CXX)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

add_executable(collizone_cli answering.c command.c connect.c digits.cpp drain.c files.c interrupt.c lines.c load.c main.c output.c
  progress.c query.c query_line.c recording.c replay.c run.c run_ticks.c serve.c status.c summary.c summary_print.c table.c token.c
  salvage.c sweep.c sweep_line.c vigil.c watch.c worker.c world.c)
target_link_libraries(collizone_cli PRIVATE cz_load cz_scene cz_client cz_daemon cz_text_values PkgConfig::POPT)
target_sources(collizone_cli PRIVATE commands.c complete.c manual.c)
set_target_properties(collizone_cli PROPERTIES OUTPUT_NAME collizone CXX_STANDARD 17)
