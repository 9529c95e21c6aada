pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

cz_part(cz_test_disk SOURCES disk.c LINK cz_test_process cz_test_main PkgConfig::XXHASH)
cz_part(cz_test_records SOURCES records.c LINK cz_test_disk cz_store)

cz_test(store SOURCES store.c LINK cz_test_records)
cz_test(store_full SOURCES full.c LINK cz_test_records)
