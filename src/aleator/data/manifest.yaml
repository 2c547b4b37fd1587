# Every file that a data set is read from.
#   file:    its path under a mirror
#   member:  the file to take, if `file` is an archive
#   sha256:  of the member, since archives get repacked; absent where the publisher revises the file
concrete:
  url: https://archive.ics.uci.edu/static/public/165/concrete+compressive+strength.zip
  file: uci-165-concrete/concrete+compressive+strength.zip
  member: Concrete_Data.xls
  sha256: 710076c66b9ca3f8050e7942f3dcbdbe04013534daeb0077ffd3079a52d8e0c4
  licence: CC BY 4.0
  credit: I-Cheng Yeh (1998), UCI Machine Learning Repository, doi:10.24432/C5PK67
wine:
  url: https://archive.ics.uci.edu/static/public/186/wine+quality.zip
  file: uci-186-wine-quality/wine+quality.zip
  member: winequality-white.csv
  sha256: 76c3f809815c17c07212622f776311faeb31e87610d52c26d87d6e361b169836
  licence: CC BY 4.0
  credit: >-
    P. Cortez, A. Cerdeira, F. Almeida, T. Matos and J. Reis (2009), UCI Machine Learning
    Repository, doi:10.24432/C56S3T
airfoil:
  url: https://archive.ics.uci.edu/static/public/291/airfoil+self+noise.zip
  file: uci-291-airfoil/airfoil+self+noise.zip
  member: airfoil_self_noise.dat
  sha256: 74c75fd71783f1e6b71f8a622b993dc592897a97cd689c5090a07147a1b097b3
  licence: CC BY 4.0
  credit: >-
    T. Brooks, D. Pope and M. Marcolini (1989), UCI Machine Learning Repository,
    doi:10.24432/C5VW2C
power:
  url: https://archive.ics.uci.edu/static/public/294/combined+cycle+power+plant.zip
  file: uci-294-power-plant/combined+cycle+power+plant.zip
  member: CCPP/Folds5x2_pp.xlsx
  sha256: ccd490981db2a2f079963b3d9f0aea30d9d338900a0285428dfc6385396f4651
  licence: CC BY 4.0
  credit: P. Tüfekci and H. Kaya (2014), UCI Machine Learning Repository, doi:10.24432/C5002N
era5:
  url: https://cds.climate.copernicus.eu/datasets/reanalysis-era5-single-levels
  file: era5.nc
  licence: Copernicus licence (CC BY)
  credit: >-
    H. Hersbach et al. (2020), doi:10.24381/cds.adbb2d47. Contains modified Copernicus Climate
    Change Service information; neither the European Commission nor ECMWF is responsible for its use
# The bundled file holds six days of each month. The whole file at the URL gives the same rows.
ncep:
  url: https://github.com/pydata/xarray-data/raw/master/air_temperature.nc
  file: ncep-air-temperature/air_temperature_six_days.nc
  licence: Public domain
  credit: NCEP/NCAR Reanalysis 1, E. Kalnay et al. (1996), NOAA PSL; cut by the xarray developers
