find_package(nng CONFIG REQUIRED)

cz_part(cz_net SOURCES address.c conduit.c credentials.c dialer.c keepalive.c pack.c parcel.c pipe.c
  LINK cz_proto nng::nng Threads::Threads)
cz_part_with(cz_net openssl>=3 SOURCES tls.c tls_session.c ELSE tls_absent.c LOSING "TLS")

# Only the processes of a service listen, and link to each other.
if(COLLIZONE_COMMAND)
  pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)
  cz_schema(cz_link_schema link)
  target_link_libraries(cz_link_schema PUBLIC cz_schema)
  target_sources(cz_net PRIVATE door.c link.c listener.c secret.c sequence.c wire.c)
  target_link_libraries(cz_net PUBLIC cz_link_schema PkgConfig::SODIUM)
endif()
