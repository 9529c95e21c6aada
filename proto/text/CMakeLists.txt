pkg_check_modules(TEXT_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1 jansson libxxhash)

cz_part(cz_text SOURCES index.c input.c json.c scalar.c walk.c words.c yaml.c
  LINK cz_proto PkgConfig::TEXT_LIBRARIES)

cz_schema(cz_scene_schema scene)
cz_part(cz_text_values SOURCES generated.c patches.c shapes.c stock.c turns.c values.c LINK cz_text cz_scene_schema)
