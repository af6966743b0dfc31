# The native peers. libxsmm and Fashion-MNIST come from Debian: see README.md.
name: simdml-peers
channels:
  - conda-forge
dependencies:
  - python=3.12
  - openblas
  - onednn=*=omp*
  - onnxruntime-cpp
  - onnxruntime # for its quantiser
  - onnx
  - scikit-learn
  - faiss-cpu
  - pytorch-cpu
  - jax
  - tensorflow-cpu # for LiteRT
