pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

add_executable(collizone_cli command.c connect.c main.c status.c table.c)
target_link_libraries(collizone_cli PRIVATE cz_client cz_text PkgConfig::POPT)
set_target_properties(collizone_cli PROPERTIES OUTPUT_NAME collizone)
