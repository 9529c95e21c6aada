enable_language(CXX)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

add_library(cz_commands OBJECT answering.c command.c commands.c complete.c connect.c digits.cpp drain.c files.c
  clearances.c interrupt.c lines.c load.c main.c manual.c bumps.c notices.c output.c
  progress.c query.c query_line.c recording.c replay.c run.c
  run_ticks.c salvage.c serve.c status.c summary.c summary_print.c sweep.c sweep_line.c table.c token.c view.c vigil.c
  watch.c worker.c world.c)
target_link_libraries(cz_commands PUBLIC cz_load cz_scene cz_client cz_daemon cz_text_values PkgConfig::POPT)
set_target_properties(cz_commands PROPERTIES CXX_STANDARD 17)

add_executable(collizone_cli)
target_link_libraries(collizone_cli PRIVATE cz_commands cz_viewer)
set_target_properties(collizone_cli PROPERTIES OUTPUT_NAME collizone)
