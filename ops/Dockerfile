# From the checkout: docker build -f ops/Dockerfile -t corpusmill .
FROM python:3.11-slim-bookworm

# Triton builds its launcher with a C compiler. torch brings its own CUDA libraries.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE ops/constraints.txt /source/
COPY producer /source/producer
COPY workers /source/workers
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[domain,gec,report,s3]" \
    && python -m spacy download en_core_web_sm \
    && useradd --create-home --uid 10001 corpusmill \
    && install -d -o corpusmill -m 700 /store /home/corpusmill/.cache

USER 10001
WORKDIR /home/corpusmill
# GKE mounts the driver and nvidia-smi in /usr/local/nvidia, and puts them on no path.
ENV CORPUSMILL_STORE=/store \
    NUMBA_CACHE_DIR=/home/corpusmill/.cache/numba \
    TRITON_CACHE_DIR=/home/corpusmill/.cache/triton \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    PATH=$PATH:/usr/local/nvidia/bin
# As process 1, a worker that is still starting would ignore SIGTERM and go on to take chunks.
ENTRYPOINT ["tini", "--", "corpusmill"]
CMD ["--help"]
