# The versions that the course is tested with: conda env create -f environment.yml
name: vision-from-scratch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - ipyevents==2.0.4
      - ipython==9.19.1
      - ipywidgets==8.1.9
      - jupyterlab==4.7.0
      - jupytext==1.19.8
      - matplotlib==3.11.2
      - nbval==0.11.0
      - numpy==2.4.6
      - papermill==2.7.0
      - pillow==13.0.0
      - pooch==1.9.0
      - pycocotools==2.0.11
      - torch==2.14.1
      - torchvision==0.29.1
      - tqdm==4.70.2
      - tyro==1.0.17
      - --editable .[dev]
