FROM python:3.14-slim AS build
WORKDIR /source
COPY requirements/runtime.txt requirements/
RUN python -m venv /opt/plainscore && /opt/plainscore/bin/pip install --no-cache-dir -r requirements/runtime.txt
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY models models
RUN /opt/plainscore/bin/pip install --no-cache-dir --no-deps .

FROM python:3.14-slim
RUN useradd --uid 10001 --no-create-home plainscore && install -d -o plainscore -m 700 /data
COPY --from=build /opt/plainscore /opt/plainscore
ENV PATH=/opt/plainscore/bin:$PATH PLAINSCORE_HOST=0.0.0.0 PLAINSCORE_PORT=8000 PLAINSCORE_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=30s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['PLAINSCORE_PORT'])); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["plainscore", "serve"]
