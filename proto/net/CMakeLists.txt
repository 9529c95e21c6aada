find_package(nng CONFIG REQUIRED)

cz_schema(cz_link_schema link)
target_link_libraries(cz_link_schema PUBLIC cz_schema)
cz_part(cz_net SOURCES address.c dialer.c link.c listener.c pack.c parcel.c pipe.c sequence.c wire.c
  LINK cz_link_schema cz_proto nng::nng Threads::Threads)
