_target_: l2d_bench.data.chestxray.ChestXray
finding: airspace_opacity # or pneumothorax, fracture, nodule_or_mass
features: outputs # or densenet121 (the paper's), which needs the images and a GPU
backbone_epochs: 10 # for densenet121
download_images: false # 45 GB
human: single # or all
