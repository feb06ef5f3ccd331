# Three images: `web` (no torch), `worker` (CPU) and `worker-cuda` (with detectron2).

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/venv/bin:$PATH \
    PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    DEEPANGEL_DATA_DIR=/data \
    DEEPANGEL_LOG_FORMAT=json
# New volumes take their owner from these folders.
RUN useradd --uid 10001 --create-home angel && install -d -o angel /data /models

FROM base AS wheel
WORKDIR /source
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel . && python -m venv /opt/venv

FROM wheel AS web-packages
RUN pip install -c constraints.txt -r docker/web-requirements.txt \
    && pip install --no-deps /wheel/*.whl

FROM wheel AS cpu-packages
# PyTorch's own index has builds without CUDA, which are several gigabytes smaller.
RUN pip install --no-deps -c constraints.txt --index-url https://download.pytorch.org/whl/cpu torch torchvision \
    && pip install -c constraints.txt /wheel/*.whl

FROM wheel AS cuda-packages
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ git \
    && rm -rf /var/lib/apt/lists/*
# Mask R-CNN takes its CUDA operators from torchvision, so this build needs no CUDA compiler.
ARG DETECTRON2=fd27788985af0f4ca800bca563acdb700bb890e2
RUN pip install -c constraints.txt /wheel/*.whl \
    && pip install "setuptools<81" wheel \
    && pip install --no-build-isolation "git+https://github.com/facebookresearch/detectron2.git@${DETECTRON2}"

FROM base AS any-worker
ENV DEEPANGEL_MODEL_DIR=/models
USER angel
HEALTHCHECK --interval=15s --start-period=10m \
    CMD ["sh", "-c", "test -n \"$(find /tmp -maxdepth 1 -name 'deepangel-worker-*' -mmin -1)\""]
CMD ["deepangel", "worker"]

FROM any-worker AS worker
COPY --from=cpu-packages /opt/venv /opt/venv

FROM any-worker AS worker-cuda
COPY --from=cuda-packages /opt/venv /opt/venv
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM base AS web
COPY --from=web-packages /opt/venv /opt/venv
USER angel
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz', timeout=10)"]
CMD ["deepangel", "serve", "--no-worker", "--host", "0.0.0.0"]
