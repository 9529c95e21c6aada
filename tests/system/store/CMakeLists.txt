cz_part(cz_test_durable SOURCES durable.c LINK cz_test_cluster cz_test_disk cz_client cz_store)

foreach(name edits runs refusals full_disk exports older)
  cz_test(durable_${name} SOURCES ${name}.c LINK cz_test_durable)
  add_dependencies(test_durable_${name} collizone_cli)
endforeach()
