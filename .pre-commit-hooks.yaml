# One process takes all the files: it runs its own workers, and a fix can span files.
- id: cpprewrite
  name: cpprewrite check
  description: Reports 32-bit overflow in C++ and CUDA.
  entry: cpprewrite check --force-exclude
  language: python
  files: &sources \.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|inl|ipp|tpp|hip)$
  require_serial: true

- id: cpprewrite-apply
  name: cpprewrite apply
  description: Makes the safe fixes for 32-bit overflow in C++ and CUDA.
  entry: cpprewrite apply --force-exclude --allow-dirty
  language: python
  files: *sources
  require_serial: true
