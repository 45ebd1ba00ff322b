# From the project's root: docker build -f docker/Dockerfile -t trailkeep .
FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build package
COPY . .
RUN scripts/package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build,target=/build \
    apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends /build/trailkeep_*.deb \
    && rm -rf /var/lib/apt/lists/*
USER trailkeep
WORKDIR /var/lib/trailkeep
VOLUME /var/lib/trailkeep
HEALTHCHECK --timeout=30s CMD ["trailkeep", "info", "all"]
ENTRYPOINT ["trailkeep"]
CMD ["--help"]
