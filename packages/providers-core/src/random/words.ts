// The words of random_pet.

export const adverbs = `
ably actively airily amply aptly avidly boldly bravely briefly brightly briskly broadly busily calmly candidly capably
carefully cheerily civilly cleanly clearly cleverly closely coolly cosily crisply curiously daily daringly dearly
decently deeply deftly devoutly directly duly eagerly early earnestly easily evenly exactly expertly fairly famously
finely firmly fitly fluently fondly frankly freely freshly fully gamely gently gladly grandly greatly handily happily
hardily heartily highly honestly hugely humbly ideally intently jointly jovially justly keenly kindly largely lightly
loftily loudly loyally lucidly luckily mainly merrily mightily mildly modestly mostly namely neatly newly nicely
nimbly nobly notably oddly openly partly patiently perkily plainly politely promptly properly proudly purely quaintly
quickly quietly rapidly rarely readily really richly rightly robustly roundly royally safely sagely sanely serenely
sharply shyly simply sleekly slowly smartly smoothly snugly softly solidly soundly speedily squarely steadily stoutly
strongly subtly suitably surely sweetly swiftly tenderly tidily tightly totally truly usefully vastly vividly warmly
wholly widely wildly wisely wittily yearly
`;

export const adjectives = `
able active adept agile airy alert alpine amber amiable ample amused ancient apt arctic ardent artful astral astute
autumn avid awake aware azure balanced balmy beaming benign big blithe blooming blue bold bonny bouncy brainy brave
breezy bright brisk broad bronze bubbly buoyant busy calm candid canny capable careful caring casual central charming
cheery chief chipper choice civic civil classic clean clear clever close cloudy coastal cobalt comic cool copper coral
cordial cosmic cosy crafty creative crimson crisp cuddly curious curly dainty dandy dapper daring dashing dear decent
deep deft devoted dewy direct distant dreamy driven dusky dynamic eager early earnest earthy easy elated electric
elegant emerald eminent epic equal even exact expert fabled fair faithful famous fancy fast fearless feisty festive
fiery fine firm first fit fleet floral fluent fluffy flying fond formal frank free fresh friendly frisky frosty frugal
full funny fuzzy gallant game genial gentle giant gifted glad gleaming glossy glowing golden good graceful grand
grassy great green groovy growing hale handy happy hardy hazel healthy hearty helpful heroic hidden honest hopeful
huge humble icy ideal immense indigo intent ivory jade jaunty jazzy jolly jovial joyful just keen kind knowing large
lasting lavish leading leafy legal level light lilac limber little lively lofty logical loved loving loyal lucid lucky
lunar lush magic major marine massive mellow merry mighty mild mindful minty misty modern modest mossy moving musical
mystic native natural neat new nice nifty nimble noble northern notable novel oaken ocean olive open optimal orange
orderly patient peaceful pearly peppy perky placid playful pleasant plucky plush poetic poised polar polite popular
precise pretty prime prompt proper proud prudent pure purple quaint quick quiet quirky radiant rapid rare ready real
regal relaxed rested rich right rising roaming robust rocky rosy round roving royal ruby rugged rustic safe sage sandy
sane savvy scarlet scenic secure serene settled sharp shiny silent silky silver simple sincere singing skilled sleek
smart smiling smooth snappy snowy snug soaring social soft solar solid sonic sound southern speedy spicy splendid
sporty spry square stable starry stately steady stellar still stirring stoic stormy stout striped strong sturdy subtle
summer sunny super supple sure sweet swift tactful tall tame tawny teal tender thankful thrifty thriving tidal tidy
timely tiny top tough tranquil tropical true trusty tuneful unique united upbeat upright urban useful valiant valid
valued vast velvet verdant vernal violet vital vivid vocal wandering warm wavy wealthy welcome western whole wide wild
willing windy winged winning wintry wise witty wooden woolly worthy yellow young zany zealous zesty zippy
`;

export const animals = `
aardvark adder agouti albatross alpaca anchovy ant anteater antelope aphid armadillo auk avocet axolotl baboon badger
barbel barnacle bass bat beagle bear beaver bee beetle beluga bison bittern blackbird blenny bluebird boa boar bobcat
bongo bonito bonobo bream budgie buffalo bulldog bullfrog bunting bustard buzzard caiman calf camel canary capybara
caracal cardinal caribou carp cat catfish chamois char cheetah chicken chimp chipmunk chough chub cicada civet clam
coati cobra cockatoo cod collie colt condor conger coot corgi cougar cow coyote crab crane crayfish cricket crow cub
cuckoo curlew dace deer dingo dipper dodo doe dog dogfish dolphin donkey dormouse dory dove dragon drake duck dugong
dunlin dunnock eagle earwig echidna eel egret eider eland elephant elk emu ermine ewe falcon fawn fennec ferret filly
finch firefly flamingo flounder foal fossa fox frog fulmar gannet gar gator gazelle gecko genet gerbil gibbon giraffe
gnat gnu goat goby godwit goldfish goose gopher gorilla goshawk grackle grebe griffon grizzly grouper grouse guanaco
gull guppy haddock hake halibut hamster hare harrier hawk hedgehog hen heron herring hippo hobby hoopoe hornbill
hornet horse hound husky hyena hyrax ibex ibis iguana impala jacana jackal jackdaw jaguar jay jerboa joey junco kakapo
kangaroo katydid kea kestrel kingfish kinkajou kite kitten kiwi koala koi krill kudu ladybird lamb lamprey langur
lapwing lark lemming lemur leopard limpet ling linnet lion lizard llama loach lobster locust loon loris lory lynx
macaque macaw mackerel magpie mako mallard mamba mammoth manatee mandrill manta mantis mare margay marlin marmoset
marmot marten martin mastiff mayfly meerkat merlin mink minnow mole molly mongoose monitor monkey moorhen moose moray
moth mouse mule mullet muskox muskrat mussel mustang myna narwhal nautilus newt nightjar numbat nuthatch nyala ocelot
octopus okapi opossum orca oriole oryx osprey ostrich otter ouzel owl ox oyster panda pangolin panther parakeet parrot
peacock peccary pelican penguin perch petrel pheasant phoenix pigeon piglet pika pike pilchard pipit piranha plaice
platypus plover polecat pollock pony poodle porpoise possum prawn puffin pug puma puppy python quagga quail quetzal
quokka quoll rabbit raccoon rail ram raptor raven ray redwing reindeer remora rhea rhino robin roller rook rooster
sable saiga salmon sardine sawfish scallop scorpion seahorse seal serval setter shad shark sheep shrew shrike shrimp
siskin skate skink skua skylark sloth smelt snail snapper snipe sole spaniel sparrow spider sponge sprat squid
squirrel stag stallion starfish starling stilt stingray stoat stork sturgeon sunbird sunfish swallow swan swift tahr
takin tamarin tanager tapir tarpon tarsier teal tench termite tern terrapin terrier tetra thrush tiger toad tortoise
toucan trogon trout tuatara tuna turbot turkey turtle unicorn urchin vervet vicuna viper vireo vole vulture wagtail
wahoo wallaby walleye walrus warbler warthog wasp waxwing weasel weaver weevil whale whelk whimbrel whippet whiting
wigeon wildcat wolf wombat wrasse wren yak zander zebra zebu
`;
