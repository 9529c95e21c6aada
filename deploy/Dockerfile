# From the top of the repository: docker build -f deploy/Dockerfile -t collizone:0.1.0 .
FROM debian:12-slim AS build
COPY deploy/setup /source/deploy/setup
RUN /source/deploy/setup packages
COPY . /source
RUN /source/deploy/setup build && cmake --install /source/build --prefix /staged --strip

FROM debian:12-slim
# curl is for health checks, and openssl for collizone-make-secrets.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl openssl libassimp5 libexpat1 libjansson4 \
        libnng1 libpopt0 libprotobuf-c1 libqhull-r8.0 libsodium23 libsqlite3-0 libssl3 libstdc++6 libuv1 libxxhash0 \
        libwslay1 libyaml-0-2 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 -m 700 /var/lib/collizone
COPY --from=build /staged/bin /usr/local/bin
COPY --from=build /staged/share/collizone/config /usr/local/share/collizone/config
USER 65532:65532
EXPOSE 7460 7461 9460
ENTRYPOINT ["collizone"]
CMD ["--help"]
