# A worker. From the repository's root: docker build -f deploy/Dockerfile -t yesterlog .
# Not Alpine, for which sqlite-vec has no wheel.
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY events events
COPY projections projections
COPY processors processors
COPY api api
RUN python -m venv /opt/yesterlog \
    && /opt/yesterlog/bin/pip install --no-cache-dir --constraint requirements.lock ".[team]"

FROM python:3.12-slim
COPY --from=build /opt/yesterlog /opt/yesterlog
RUN useradd --uid 10001 --no-create-home --home-dir /data yesterlog \
    && install --directory --owner yesterlog --mode 700 /data
USER 10001
ENV PATH=/opt/yesterlog/bin:$PATH HOME=/data YESTERLOG_HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8470
HEALTHCHECK --interval=10s --start-period=2m \
    CMD ["python", "-c", "import http.client, sys; c = http.client.HTTPConnection('127.0.0.1', 8470); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["yesterlog"]
CMD ["worker", "--help"]
