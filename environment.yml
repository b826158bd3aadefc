# The versions that the course is tested with: conda env create -f environment.yml
name: vision-from-scratch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - make
  - pip
  - pip:
      - filelock==4.7.0
      - ipyevents==2.0.4
      - ipython==9.19.1
      - ipywidgets==8.1.9
      - jinja2==3.1.6
      - jupyterlab==4.7.1
      - jupytext==1.19.8
      - kagglehub==1.0.4
      - lxml==6.2.1
      - matplotlib==3.11.2
      - nbval==0.11.0
      - numpy==2.5.5
      - onnx==1.24.0
      - onnxscript==0.7.2
      - opencv-python==5.1.0.95
      - openvino==2026.5.1
      - papermill==2.7.0
      - pillow==13.1.0
      - platformdirs==4.16.0
      - pooch==1.9.0
      - pycocotools==2.0.11
      - pyyaml==6.0.5
      - threadpoolctl==3.8.0
      - torch==2.14.1
      - torchinfo==1.8.0
      - torchvision==0.29.1
      - tqdm==4.70.2
      - tyro==1.0.17
      - --editable .[dev]
