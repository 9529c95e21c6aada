find_package(nng CONFIG REQUIRED)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET GLOBAL openssl>=3)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)

cz_schema(cz_link_schema link)
target_link_libraries(cz_link_schema PUBLIC cz_schema)
cz_part(cz_net
  SOURCES address.c conduit.c credentials.c dialer.c door.c keepalive.c link.c listener.c pack.c parcel.c pipe.c
    secret.c sequence.c tls.c tls_session.c wire.c
  LINK cz_link_schema cz_proto nng::nng PkgConfig::OPENSSL PkgConfig::SODIUM Threads::Threads)
